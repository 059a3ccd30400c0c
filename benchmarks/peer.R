# For benchmarks.terms: fits a normal model with one R package, and prints the seconds and the log score on fresh rows.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- jsonlite::fromJSON(arguments[1])
training <- read.csv(arguments[2], stringsAsFactors = TRUE)
fresh <- read.csv(arguments[3], stringsAsFactors = TRUE)
suppressMessages(library(peer$name, character.only = TRUE))
mu <- as.formula(paste("y ~", peer$mu))
sigma <- paste("~", if (is.null(peer$sigma)) "c" else peer$sigma)

if (peer$name == "mgcv") {
  knots <- list(hour = c(0, 24))
  fit <- function() gam(list(mu, as.formula(sigma)), family = gaulss(), data = training, knots = knots)
  parameters <- function(model) {
    both <- predict(model, fresh, type = "response")
    list(both[, 1], 1 / both[, 2])
  }
} else if (peer$name == "gamlss") {
  fit <- function() gamlss(mu, ~c, data = training, trace = FALSE)
  parameters <- function(model) {
    # Its predict() lacks some terms. Each depends on one column, so its fitted values are interpolated.
    column <- all.vars(mu)[2]
    along <- approx(as.numeric(training[[column]]), fitted(model), as.numeric(fresh[[column]]), rule = 2, ties = mean)
    list(along$y, exp(cbind(1, fresh$c) %*% coef(model, "sigma")))
  }
} else {
  # A spline learner needs the range of the fresh rows to lie within its own.
  numbers <- setdiff(names(Filter(is.numeric, fresh)), "y")
  fresh[numbers] <- Map(function(new, old) pmin(pmax(new, min(old)), max(old)), fresh[numbers], training[numbers])
  boost <- if (grepl("bbs", peer$mu)) gamboostLSS else glmboostLSS
  fit <- function() {
    formulas <- list(mu = mu, sigma = as.formula(paste("y", sigma)))
    model <- boost(formulas, training, GaussianLSS(), boost_control(mstop = 1000), method = "noncyclic")
    risks <- cvrisk(model, folds = cv(model.weights(model), type = "kfold", B = 5), trace = FALSE)
    model[mstop(risks)]
  }
  parameters <- function(model) predict(model, fresh, type = "response")
}

set.seed(1)
seconds <- Inf
for (attempt in 1:3) {
  seconds <- min(seconds, system.time(model <- fit())[["elapsed"]])
  if (seconds > 3) break
}
found <- parameters(model)
cat("\n", seconds, -mean(dnorm(fresh$y, found[[1]], found[[2]], log = TRUE)), "\n")
