"""Studies of fitted models, written against the interface of `models.base`."""
