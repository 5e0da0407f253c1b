"""What a person is made of: the skeleton, and each subject's sizes."""
