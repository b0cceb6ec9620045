"""References and instruments for the tests, written apart from the product."""
