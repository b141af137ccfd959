"""What a posterior says: predictions, scores, the verdict, relevance, the next experiment."""
