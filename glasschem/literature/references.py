"""References as they are written."""

import re

DOI = re.compile(r"\b(10\.\d{4,9}/[^\s<>\"]*[^\s<>\".,;)\]])")
