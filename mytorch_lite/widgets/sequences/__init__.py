"""Pictures of batches whose sequences differ in length: lessons 07 to 10."""
