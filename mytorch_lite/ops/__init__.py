"""The ops. Each is a Function whose forward stands beside its backward."""
