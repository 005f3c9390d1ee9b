"""The Bayesian model that the sampler, the stopping rule, the monitor and the fit share."""
