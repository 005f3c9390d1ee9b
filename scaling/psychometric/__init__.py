"""Psychometric functions, sensitivity and bias. docs/methods/thresholds.md explains them."""
