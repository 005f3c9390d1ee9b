"""BTL, EBA, Thurstone and Plackett-Luce by maximum likelihood.

`models` says what is asked, `outcomes` counts the responses by cell, and `solving` climbs with `linear` or `eba`.
`fit` is the result; `hypotheses` and `resampling` ask more of it, and `summary` puts it in words.
"""
