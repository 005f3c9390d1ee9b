"""The Bayesian model that the sampler, the stopping rule, the monitor and the fit share (docs/methods/adaptive.md).

picks, grades, factors what each response says about the values
columns, shape, prior  what the values are taken to be like
posterior, refits      one observer, and when their posterior is fitted anew
between, population    several observers
gaps, divisions        where the scale may be wider than it seems
trust                  what goes untested where columns or other people predict the values
estimate, scope        the scale in JND, with its intervals, its precision, and what that assumes
effects                what each column explains
model, names, threads  the ways in
"""
