"""Features, the pre-screen, Gaussian processes, validation and explanation."""
