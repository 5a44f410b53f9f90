"""The pages that tell an instructor how the class did."""
