"""Says where in the learner's code to look, by watching it run and by trying small edits."""
