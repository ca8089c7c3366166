"""Spark's errors for users' mistakes, as one line each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from id3spark.core.errors import ID3Error, errors_from_tasks

CHANGED = "The input changed while it was being read"
RUN_AGAIN = "Run again once its writer has finished."
_REFUSED = "The file system refused: {0}. Check the path and the access to it."

# Searched in order in the error's text, which is all that classic Spark and Spark Connect have in common.
_MESSAGES = {
    r"Path does not exist: (.*?)\.?(?: SQLSTATE.*)?$": "There is nothing at {0}. Check the path.",
    r"The table or view (\S+) cannot be found": "There is no table {0}. Check its name and its catalog.",
    r"The schema (\S+) cannot be found": "There is no database {0}. Create it, or check the name.",
    r"REQUIRES_SINGLE_PART_NAMESPACE.*?got (\S+?)\.?(?: |$)": (
        "There is no catalog for {0}. Check the name, or define it with the spark.sql.catalog settings."
    ),
    r"Failed to find (?:the )?data source: (\w+)": (
        "Spark has no {0} connector. Add its jar with --packages or the spark.jars.packages setting."
    ),
    r"DELTA_CONFIGURE_SPARK_SESSION_WITH_EXTENSION_AND_CATALOG": (
        "Delta is not switched on. Set spark.sql.extensions and spark.sql.catalog.spark_catalog for it."
    ),
    r"Class org\.apache\.hadoop\.fs\.s3a\.S3AFileSystem not found": (
        "Spark has no s3a connector. Add the hadoop-aws jar with --packages or spark.jars.packages."
    ),
    r'No FileSystem for scheme:? "?(\w+)': (
        "Spark has no file system for {0}://. Add its connector's jar; for S3, write s3a://."
    ),
    r"CSV header does not conform to the schema[\s\S]*?Header: (.*)\s+Schema: (.*)[\s\S]*?CSV file: (\S+)": (
        "The files' headers differ: {2} has [{0}], not [{1}]. Read files with one header at a time."
    ),
    r"Number of column in CSV header is not equal[\s\S]*?CSV file: (\S+)": (
        "The files' headers differ: {0} has another number of columns. Read files with one header at a time."
    ),
    r"Unescaped quote character": (
        "A quoted CSV cell is not closed, or holds a quote that is not doubled. "
        'Mend the file, or pass --option escape=\\ if it writes quotes as \\".'
    ),
    r"Malformed records are detected in (?:record parsing|schema inference)": (
        "The input has a malformed row. Mend it; JSON needs one object a line, or --option multiLine=true."
    ),
    r"FILE_NOT_EXIST|It is possible the underlying files have been updated|RemoteFileChangedException": (
        f"{CHANGED}: a file is gone or replaced. {RUN_AGAIN}"
    ),
    r"(\S+) is not a Parquet file|Malformed ORC file (\S+)": (
        "The file {0}{1} is damaged or in another format. Remove it, or pass --format."
    ),
    r"UNABLE_TO_INFER_SCHEMA": "The input has no files of its format. Check the path and --format.",
    r"Conflicting (?:directory structures|partition column names)": (
        "The input's folders are not the partitions of one table. "
        "Name one table, or pass --option recursiveFileLookup=true."
    ),
    r"INVALID_PARAMETER_VALUE\.CHARSET": (
        "Spark 4 reads this encoding only with the setting spark.sql.legacy.javaCharsets=true. Set it."
    ),
    r"\[CAST_INVALID_INPUT\] (The value .*? cannot be cast to \S+)": "{0}. Check --where and --partition.",
    r"LOCATION_ALREADY_EXISTS.*?location ('.*?')": (
        "The new table's folder {0} already holds files. Remove them, or choose another name."
    ),
    r"CANNOT_MERGE_SCHEMAS|CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE|Failed (?:to merge|merging)": (
        "The input's files disagree on a column's type. Rewrite them alike, or read them apart."
    ),
    r"Illegal Parquet type: (.*?)\.?(?: SQLSTATE.*)?$": (
        "Spark cannot read the Parquet type {0}. Write times in microseconds (coerce_timestamps='us')."
    ),
    r"Unexpected end of (?:input|ZLIB input) stream": "A compressed input file is cut short. Copy it again.",
    r"[Cc]odec \[?(\S+?)\]? is not available": "Spark has no compression {0}. Check the option.",
    r"(?:AccessDenied|AccessControl|UnknownStore|ParentNotDirectory)Exception[:)] (.+)": _REFUSED,
    r"(Mkdirs failed to create \S+)": _REFUSED,
    r"Exception: (.* \((?:Permission denied|Read-only file system)\))": _REFUSED,
}


@contextmanager
def reading_errors() -> Iterator[None]:
    """Turn Spark's errors for bad input into an ID3Error. Some surface only in an action: wrap those too."""
    try:
        with errors_from_tasks():
            yield
    except ID3Error:
        raise
    except Exception as error:
        text = str(error)
        for pattern, message in _MESSAGES.items():
            if found := re.search(pattern, text, re.MULTILINE):
                raise ID3Error(message.format(*found.groups(""))) from error
        raise
