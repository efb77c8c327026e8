"""The use cases. Each takes the `Cache` and the `Caller`, and checks what that caller may do."""
