"""The HTTP interface. Thin: each route hands over to a use case."""
