"""From the options for Markdown and chunks to what the writers need. Light to import."""

from leanpage.document.model import Rendering
from leanpage.errors import UsageError
from leanpage.options.groups import OutputOptions

USUAL_TOKENS, LEAST_TOKENS = 512, 16


def rendering_of(options: OutputOptions) -> Rendering:
    """It fetches a tokenizer that is named and not yet on this computer. Raises UsageError."""
    tokens, tokenizer = options.chunk_tokens, options.tokenizer
    tokens = tokens or (USUAL_TOKENS if tokenizer or options.chunk_overlap else None)
    if tokens and tokens < LEAST_TOKENS:
        raise UsageError(f"chunk-tokens: it must be at least {LEAST_TOKENS}")
    if tokens and options.chunk_overlap > tokens // 2:
        raise UsageError(f"chunk-overlap: it must be at most half of a chunk's {tokens} tokens")
    if tokenizer:
        from leanpage.vlm.counting import tokenizer_file

        tokenizer = str(tokenizer_file(tokenizer))
    return Rendering(options.page_markers, tokens, options.chunk_overlap, tokenizer)
