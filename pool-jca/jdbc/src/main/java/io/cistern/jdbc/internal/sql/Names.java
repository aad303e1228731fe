package io.cistern.jdbc.internal.sql;

import java.util.Arrays;

/**
 * Stands for the names in SQL by 64-bit hashes, so that reading a text copies none of them. Names
 * that differ only in letter case are one name, which can only cause a needless reset.
 */
final class Names {
  /** PostgreSQL cuts a longer name down, and MySQL allows one character more. */
  private static final int SIGNIFICANT_LENGTH = 63;

  /** Words that stand before a bracket in common SQL, and that neither write nor leave state. */
  private static final long[] BUILT_IN =
      Arrays.stream(
"""
abs against age all and any array array_agg array_length array_position array_to_string as ascii avg between bigint binary bit \
bit_and bit_or bool_and bool_or by cardinality case cast ceil ceiling char char_length character character_length check chr \
clock_timestamp coalesce col_description concat concat_ws conflict convert count cube cume_dist curdate current_database \
current_date current_schema current_schemas current_setting current_time current_timestamp current_user curtime database date \
date_add date_format date_part date_sub date_trunc dateadd datediff datetime day decimal decode default dense_rank distinct \
double else encode enum escape every except exists exp explain extract filter first first_value float floor format from \
from_unixtime gen_random_uuid generate_series greatest group group_concat grouping having hex hour if ifnull ilike in include \
index initcap insert instr int integer intersect interval is isnull join json_agg json_array json_arrayagg json_build_array \
json_build_object json_contains json_extract json_object json_objectagg json_set json_unquote json_value jsonb_agg \
jsonb_array_elements jsonb_build_array jsonb_build_object jsonb_set key lag last_value lateral lead least left length like \
limit listagg ln localtime localtimestamp locate log lower lpad ltrim match materialized max md5 min minute mod month not now \
nth_value ntile nullif numeric nvl octet_length offset on or over overlay partition percent_rank percentile_cont \
percentile_disc pg_advisory_unlock pg_advisory_xact_lock pg_backend_pid pg_sleep pg_try_advisory_xact_lock position power \
quote_ident quote_literal rand random rank regexp_like regexp_replace release_lock repeat replace returning reverse right \
rollup round row row_number row_to_json rpad rtrim second select set sets sign sleep some split_part sqrt stddev string_agg \
string_to_array strpos substr substring sum sysdate table then time timestamp timestampadd timestampdiff tinyint to_char \
to_date to_json to_jsonb to_number to_timestamp to_tsquery to_tsvector top translate trim trunc truncate unhex union unique \
unix_timestamp unnest upper user using utc_timestamp uuid value values varbinary varchar variance varying version when where \
with year"""
                  .split(" ", -1))
          .mapToLong(Names::hash)
          .sorted()
          .toArray();

  private Names() {}

  static long hash(String name) {
    return hash(name, 0, name.length());
  }

  /** The FNV-1a hash of a part of a text. */
  static long hash(String text, int from, int to) {
    long hash = 0xCBF29CE484222325L;
    for (int at = from; at < Math.min(to, from + SIGNIFICANT_LENGTH); at++) {
      char c = text.charAt(at);
      hash = (hash ^ (c >= '_' && c <= 'z' ? c : Character.toLowerCase(c))) * 0x100000001B3L;
    }
    return hash;
  }

  static boolean isBuiltIn(long name) {
    return Arrays.binarySearch(BUILT_IN, name) >= 0;
  }
}
