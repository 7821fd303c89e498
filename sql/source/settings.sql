-- Beside search_path, the settings that change what an expression means or how a value prints.
        pg_catalog.unnest(ARRAY[
            'TimeZone', 'timezone_abbreviations', 'DateStyle', 'IntervalStyle', 'lc_time',
            'lc_numeric', 'lc_monetary', 'extra_float_digits', 'bytea_output', 'xmlbinary',
            'xmloption', 'default_text_search_config', 'array_nulls', 'transform_null_equals',
            'standard_conforming_strings']) AS setting
