"""Typed apply configurations, in a module for each group and version."""

from ._runtime import NULL, ApplyConfiguration, IntOrString, Null, Quantity

__all__ = ["NULL", "ApplyConfiguration", "IntOrString", "Null", "Quantity"]
