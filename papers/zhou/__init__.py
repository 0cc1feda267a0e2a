"""The method of Zhou et al., npj Comput. Mater. 7, 138 (2021), on arrays of its eight descriptors."""
