"""What the models are told of a composition."""

from surrogates.features.alloys import alloy_features

__all__ = ["alloy_features"]
