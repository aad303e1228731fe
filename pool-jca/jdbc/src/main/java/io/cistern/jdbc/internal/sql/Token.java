package io.cistern.jdbc.internal.sql;

/** What the classifier tells apart in SQL: a few symbols, and the words that matter to it. */
public enum Token {
  END_OF_TEXT,
  NAME,
  LITERAL,
  SYMBOL,
  SEMICOLON,
  OPEN,
  CLOSE,
  COMMA,
  /** A user variable, with its name unless the name is quoted. */
  VARIABLE,
  /** The {@code @@} before the name of a setting. */
  SETTING_PREFIX,
  ASSIGN,
  /** Text that could mean anything: an escaped name, or a comment that some servers run. */
  OBSCURE,
  /** A name that begins with #, as SQL Server's temporary tables do. */
  HASH_NAME,

  /** The start of a statement that changes nothing. */
  QUERY("select with values table release fetch move close checkpoint help"),
  SHOW("show"),
  EXPLAIN("explain describe desc"),
  SAVEPOINT("savepoint"),
  INSERT("insert replace upsert"),
  UPDATE("update"),
  MERGE("merge"),
  DELETE("delete"),
  /** The start of another statement that writes, and changes no session. */
  OTHER_WRITE("copy notify refresh"),
  TRUNCATE("truncate"),
  MAINTAIN("analyze analyse vacuum reindex cluster optimize check repair"),
  GRANT("grant revoke comment"),
  ADMINISTER("flush cache install uninstall backup change stop purge unlock runscript"),
  RESET("reset"),
  PREPARE("prepare deallocate discard xa"),
  COMMIT("commit"),
  ROLLBACK("rollback"),
  FINISH("end"),
  ABORT("abort"),
  BEGIN("begin"),
  START("start"),
  TO("to"),
  AUTOCOMMIT("autocommit"),
  CREATE("create"),
  ALTER("alter drop rename"),
  CALL("call"),
  EXECUTE("exec execute"),
  SET("set"),
  LOCK("lock"),
  LOAD("load"),
  LISTEN("listen"),
  DECLARE("declare"),
  USE("use"),
  PRAGMA("pragma"),
  SIGNAL("signal resignal"),
  /** A word of a routine after which a statement begins. */
  THEN("then else repeat"),
  DO("do"),
  LOOP("loop"),
  /** A word after which UPDATE names a lock or a clause. */
  FOR("for key"),
  TRANSACTION_SCOPE("local transaction constraints"),
  SESSION("session"),
  STATEMENT("statement"),
  PASSWORD("password"),
  ROLE("role"),
  TEMPORARY("temp temporary volatile"),
  TRANSACTIONAL("transactional"),
  MODIFIER("global private or recursive multiset cached memory"),
  INTO("into"),
  FROM("from join"),
  WHERE("where"),
  IMMEDIATE("immediate"),
  AS("as"),
  HOLD("hold"),
  CHAIN("chain"),
  CHARACTER("character"),
  TRUE("true"),
  NEXT("next"),
  PREVIOUS("previous"),
  VALUE("value"),
  DIAGNOSTICS("diagnostics"),

  // Only Transact-SQL has words for these.

  /** The start of a statement that only steers a batch, or reports from it. */
  FLOW,
  CATCH,
  /** A word that opens something for the session: a cursor or a key. */
  SESSION_OBJECT,
  /** A statement that changes the session's user. */
  CHANGE_USER,

  // Each dialect names the words of those that follow. They keep their meaning in quotes.

  /** A function that changes a setting for the session, unless its last argument is true. */
  SET_CONFIG,
  TEMPORARY_SCHEMA,
  /** A view that changes settings when it is updated. */
  SETTINGS_VIEW,
  /** A function that seeds the session's generator if it has an argument. */
  SEEDED_RANDOM,
  /** A function that takes a lock for the session. */
  LOCKING_CALL,
  /** A function or a clause that takes a lock for the transaction, even for a read-only one. */
  TRANSACTION_LOCK,
  /** A word that has a query count rows for the next statement. */
  ROW_COUNTING,
  /** A function or package whose call leaves other state that a reset removes. */
  STATEFUL_CALL,
  /** A function whose state outlasts a reset. */
  LASTING_CALL,
  /** A built-in function that writes. */
  WRITING_CALL,
  /** A function that advances a sequence. */
  NEXT_VALUE,
  /** A function that reads the session's last value of a sequence. */
  LAST_VALUE,
  /** A function or setting that reads the session's last generated id. */
  LAST_ID,
  /** A setting that does so, and whose name is also a common word. */
  LAST_ID_SETTING,
  /** A function, setting or list that tells of the session's last statement. */
  LAST_STATEMENT,
  /** A pragma that only reads. */
  READING_PRAGMA;

  /** The words that mean this in every database, separated by spaces. */
  final String words;

  Token() {
    this("");
  }

  Token(String words) {
    this.words = words;
  }

  boolean isNamedByDialect() {
    return compareTo(SET_CONFIG) >= 0;
  }

  boolean changesRows() {
    return this == INSERT || this == UPDATE || this == MERGE || this == DELETE;
  }
}
