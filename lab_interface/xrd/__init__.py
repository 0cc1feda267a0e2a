"""X-ray diffraction: reading scans, judging whether they show a glass, and plotting them."""
