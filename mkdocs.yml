site_name: tensel
site_description: A tensor compiler and runtime in C
site_url: !ENV [SITE_URL, "http://localhost:8000/"]
site_dir: build/site
strict: true
hooks: [scripts/site_pages.py]

# Code is coloured while building, so that the site loads nothing from elsewhere.
theme: { name: mkdocs, highlightjs: false }
markdown_extensions:
  - codehilite: { noclasses: true, guess_lang: false }
  - toc: { permalink: "#" }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start: index.md
  - Guides: [jax.md, tensorflow.md, tflite.md, embedding.md, python.md]
  - Tasks: [converting.md, quantization.md, standalone.md, devices.md, partitioning.md]
  - Reference: [commands.md, inputs.md, passes.md, ops.md, limits.md, performance.md]
  - Inside: [architecture.md, extending.md, development.md]
