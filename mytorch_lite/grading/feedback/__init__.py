"""Each student's feedback: how a page looks, when it is written, and how it is sent."""
