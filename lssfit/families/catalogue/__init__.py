"""Every family, under the name, parameterisation and default links of R's gamlss.dist."""
