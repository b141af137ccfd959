site_name: Credent
site_description: Bayesian neural networks for tables
exclude_docs: "*.py"
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
validation:
  anchors: warn
nav:
  - Overview: index.md
  - Using Credent:
      - Tutorial: tutorial.md
      - Predict, with error bars: predicting.md
      - Your files: files.md
      - Your data: data.md
      - Kinds of measurement: measurements.md
      - Reading the verdict: verdict.md
      - The next experiment: next-experiment.md
      - PyTorch modules: pytorch.md
      - GPU and clusters: scaling-out.md
  - Methods:
      - Choosing a method: methods.md
      - The model: model.md
      - Samplers: samplers.md
      - Laplace: laplace.md
      - Monte Carlo: monte-carlo.md
      - Gallery: gallery.md
  - Reference:
      - API: api.md
      - Command line: command-line.md
      - Plots: plots.md
      - Glossary: glossary.md
      - File format: file-format.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
