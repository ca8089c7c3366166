from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="id3spark",
    version="0.1.0",
    description="Exact, readable ID3 decision trees on Apache Spark",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=find_packages(include=["id3spark", "id3spark.*"]),
    package_data={"id3spark": ["py.typed"], "id3spark.core.exports": ["*.html", "*.css", "*.js"]},
    install_requires=[
        "pyspark>=3.5,<5",
        "numpy>=1.26",
        "pyarrow>=18",
        "scipy>=1.11",
        "pandas>=2.2,<3",  # PySpark warns about pandas 3
        "clevercsv>=0.8",
        "graphviz>=0.20",
    ],
    extras_require={
        "test": ["pytest", "chispa", "scikit-learn", "duckdb", "pyspark[connect]"],
        "connectors": ["moto[server]"],
        "lint": ["ruff", "mypy", "pandas-stubs", "scipy-stubs"],
        "benchmarks": ["scikit-learn", "matplotlib", "psutil"],
    },
    entry_points={"console_scripts": ["id3spark = id3spark.commands.main:main"]},
)
