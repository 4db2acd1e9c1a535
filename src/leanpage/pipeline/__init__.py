"""One page to its blocks, what needs all pages, and the policy that picks a reader for each region."""
