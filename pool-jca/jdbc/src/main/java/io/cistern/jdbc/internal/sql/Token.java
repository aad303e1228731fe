package io.cistern.jdbc.internal.sql;

import org.jspecify.annotations.Nullable;

/** What the classifier tells apart in SQL: a few symbols, and the words that matter to it. */
enum Token {
  END_OF_TEXT,
  NAME,
  LITERAL,
  SYMBOL,
  SEMICOLON,
  OPEN,
  CLOSE,
  COMMA,
  AT,
  ASSIGN,
  /** Text that could mean anything: an escaped name, or a comment that some servers run. */
  OBSCURE,
  /** A name that begins with #, as SQL Server's temporary tables do. */
  HASH_NAME,

  /** The start of a statement that changes no session. */
  QUERY(
      "select with values table show explain describe desc truncate analyze vacuum copy grant revoke comment"
          + " savepoint release notify fetch move close refresh reindex cluster checkpoint optimize check repair help"),
  INSERT("insert replace upsert"),
  UPDATE("update"),
  MERGE("merge"),
  DELETE("delete"),
  COMMIT("commit"),
  ROLLBACK("rollback"),
  FINISH("end abort"),
  BEGIN("begin"),
  START("start"),
  TO("to"),
  AUTOCOMMIT("autocommit"),
  CREATE("create"),
  ALTER("alter drop rename"),
  CALL("call exec execute"),
  SET("set"),
  LOCK("lock"),
  LOAD("load"),
  LISTEN("listen"),
  DECLARE("declare"),
  USE("use"),
  TRANSACTION_SCOPE("local transaction constraints"),
  SESSION("session"),
  ROLE("role"),
  TEMPORARY("temp temporary volatile"),
  MODIFIER("global private or recursive multiset cached memory"),
  INTO("into"),
  DYNAMIC("immediate as"),
  HOLD("hold"),
  CHAIN("chain"),
  CHARACTER("character"),
  TRUE("true"),
  SET_CONFIG("set_config"),
  TEMPORARY_SCHEMA("pg_temp"),
  SETTINGS_VIEW("pg_settings"),
  RAND("rand random"),
  /** A function or package whose call leaves state that a reset removes. */
  STATEFUL_CALL(
      "pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared set_limit"
          + " get_lock link_schema sp_set_session_context sp_getapplock sp_setapprole sp_executesql"
          + " dbms_session dbms_application_info dbms_lock"),
  /** One whose state outlasts a reset. */
  LASTING_CALL("setseed dblink_connect dblink_connect_u pg_replication_origin_session_setup");

  /** A session's temporary schema also has a numbered name. */
  private static final String TEMPORARY_PREFIX = "pg_temp_";

  private static final int TABLE_SIZE = 1024;
  private static final @Nullable String[] WORDS = new String[TABLE_SIZE];
  private static final Token[] TOKENS = new Token[TABLE_SIZE];

  static {
    for (Token token : values()) {
      for (String word : token.words.split(" ", -1)) {
        int place = placeOf(word, 0, word.length());
        while (WORDS[place] != null) {
          place = (place + 1) % TABLE_SIZE;
        }
        WORDS[place] = word.isEmpty() ? null : word;
        TOKENS[place] = token;
      }
    }
  }

  private final String words;

  Token() {
    this("");
  }

  Token(String words) {
    this.words = words;
  }

  /** Looks a part of a text up, in any letter case and without copying it. */
  static Token ofWord(String text, int from, int to) {
    if (to - from > TEMPORARY_PREFIX.length() && isAt(TEMPORARY_PREFIX, text, from)) {
      return TEMPORARY_SCHEMA;
    }
    for (int place = placeOf(text, from, to); ; place = (place + 1) % TABLE_SIZE) {
      String word = WORDS[place];
      if (word == null) {
        return NAME;
      } else if (word.length() == to - from && isAt(word, text, from)) {
        return TOKENS[place];
      }
    }
  }

  /** Folds only ASCII letters, as the databases do for keywords. */
  private static boolean isAt(String word, String text, int from) {
    for (int i = 0; i < word.length(); i++) {
      if (((word.charAt(i) ^ text.charAt(from + i)) & ~0x20) != 0) {
        return false;
      }
    }
    return true;
  }

  private static int placeOf(String text, int from, int to) {
    if (from == to) {
      return 0;
    }
    return (((text.charAt(from) | 0x20) * 31 + (text.charAt(to - 1) | 0x20)) * 31 + (to - from))
        & (TABLE_SIZE - 1);
  }
}
