"""The loop played against a stand-in for the lab: published results, or a simulation."""
