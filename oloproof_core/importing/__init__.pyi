from . import delimited as delimited
from . import table_objects as table_objects
from . import table_parquet as table_parquet
from . import table_workbook as table_workbook
