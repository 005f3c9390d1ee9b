"""The Bayesian model that the sampler, the stopping rule, the monitor and the fit share. docs/adaptive.md explains it.

picks, factors         what each response says about the values
columns, shape, prior  what the values are taken to be like
posterior, refits      one observer, and when their posterior is fitted anew
between, population    several observers
gaps, estimate         the scale in JND, with its intervals and its precision
effects                what each column explains
model, threads         the ways in
"""
