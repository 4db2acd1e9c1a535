"""Tables: three ways to find one (a grid of rules, horizontal rules, alignment alone), and one way to read it."""
