"""granite-docling-258M on OpenVINO, built straight from its published weights.

- The vision graph computes in bf16 where the CPU has it. int8 was 30% faster, but changed figures.
- The decoder's arithmetic is f32, so that an answer depends neither on its draft nor on its batch.
- Keys and values stay in arrays that are shared with OpenVINO. That checks a draft faster than OpenVINO's own state.
- Up to eight calls of like length share a step, and the prompt's common start is computed once.
- The cheap reading drafts the answer. A step checks as many guessed tokens as have lately paid, and the draft is
  aligned again after a miss.

`benchmarks/parity.py` checks it against transformers.
"""
