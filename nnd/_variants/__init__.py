"""Two other perceptron rules, from R tutorials."""
