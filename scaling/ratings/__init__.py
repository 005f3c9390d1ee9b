"""Ratings on a category scale or a slider. docs/methods/ratings.md explains their analysis.

`table` reads them. `means`, `anova` and `raters` compute, each with the participant as its unit. `fit` is the result
for one block, `summary` puts it in words, and `blocks` splits a table and compares its groups.
"""
