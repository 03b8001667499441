inline_chunk_threshold_bytes: 31
get_partial_values_concurrency: null
compression: null
max_concurrent_requests: null
caching: null
storage: null
virtual_chunk_containers: null
manifest:
  preload: null
  splitting:
    split_sizes:
    - - any_array
      - - condition: !Axis 0
          num_chunks: 1
