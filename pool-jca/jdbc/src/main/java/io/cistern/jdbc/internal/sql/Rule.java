package io.cistern.jdbc.internal.sql;

/** A way in which the SQL of one database differs from another's. Each dialect lists its own. */
public enum Rule {
  /** A backslash escapes a quote in a string, unless a setting of the server says otherwise. */
  BACKSLASH_ESCAPES,
  /** A backslash never escapes a quote, whatever the server's settings. */
  LITERAL_BACKSLASH,
  /** In {@code E'…'} a backslash escapes. */
  ESCAPE_STRINGS,
  DOUBLE_QUOTED_STRINGS,
  BACKTICK_NAMES,
  /** A name can stand in square brackets. */
  BRACKET_NAMES,
  /** A name can have a # in it. */
  HASH_IN_NAMES,
  /** A string can choose its own quotes, as in {@code q'[it's]'}. */
  ALTERNATIVE_QUOTES,
  /** A string can stand between two {@code $$}. */
  DOLLAR_QUOTES,
  /** A string can stand between two {@code $tag$}. */
  TAGGED_DOLLAR_QUOTES,
  /** A name that begins with # is a temporary table. */
  HASH_NAMES,
  /** A comment can begin with #, two dashes need a space after them, and {@code /*!} is run. */
  MYSQL_COMMENTS,
  /** A comment can begin with two slashes. */
  SLASH_COMMENTS,
  NESTED_COMMENTS,
  /** Names such as {@code @a} are variables of the session. */
  USER_VARIABLES,
  /**
   * BEGIN only opens a transaction and END commits it. SET LOCAL, SET TRANSACTION and a cursor
   * without HOLD last no longer than the transaction.
   */
  TRANSACTION_BLOCKS,
  /** BEGIN, START TRANSACTION and LOCK TABLES commit, and table locks belong to the session. */
  BEGIN_COMMITS,
  /** Creating or dropping a temporary table does not commit, though other DDL does. */
  TRANSACTIONAL_TEMPORARY_TABLES,
  /** TRUNCATE does not commit, though other DDL does. */
  TRANSACTIONAL_TRUNCATE,
  /** LOAD reads rows from a file. Without this rule it loads a library into the session. */
  LOAD_DATA,
  /** The reset does not undo SET ROLE. */
  ROLE_OUTLASTS_RESET,
  /** Only a reset makes a session forget its last value of a sequence. */
  SEQUENCE_VALUES_NEED_RESET,
  /** The reset after a routine removes any state, and not only variables and locks. */
  ROUTINE_RESET_IS_WHOLE,
  /** EXECUTE runs a prepared statement. Without this rule it calls a procedure. */
  EXECUTES_PREPARED,
  /** A text is a batch of Transact-SQL, whose statements need no semicolons. */
  TRANSACT_SQL,
  /** A text is one statement or one block, so BEGIN never opens a transaction. */
  ONE_STATEMENT,
  /** SET TRANSACTION and SET CONSTRAINTS last no longer than the transaction. */
  TRANSACTION_SCOPED_SET,
  /** The driver does not commit a query in autocommit mode, so FOR UPDATE keeps its locks. */
  QUERIES_DO_NOT_COMMIT,
  /**
   * The grammar is not known. Comments may nest, a statement may follow another without a
   * semicolon, and a routine's body may lack a BEGIN.
   */
  UNKNOWN_GRAMMAR
}
