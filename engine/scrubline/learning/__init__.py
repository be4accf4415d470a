"""Training recipes, and the measures that judge them.

The library enters by `jobs`, which runs each recipe in a worker. Every network is trained by `loop`, and every new
model must pass `adoption`.

Teach                   `teach` reads a `course` of cases. Phases and steps go by `segmenting` to `selection`, which
                        fits `segmenter_*` on `examples`; actions go by `teach_actions` to `action_heads`.
                        `phase_*` measure it.
The shipped models      `starter*`, with `box_*`; `planner` and `text_encoder`, on `corpus`; `privacy`
Improving search        `twin_*` and `reranker*`, tested by `search_trial`; `search_eval` and `pooling` ask the search
Video and language      `video_language*`, on labelled cases and on the pairs that `curation*` make
The full pass's models  `deep_trial`
"""
