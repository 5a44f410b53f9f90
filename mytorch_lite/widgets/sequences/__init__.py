"""These pictures show batches whose sequences differ in length."""
