"""The mathematics of the lasso, boosting and anchor regression, on the same likelihood and design as any fit."""
