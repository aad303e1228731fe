package io.cistern.jdbc.internal.sql;

/**
 * Tells what a block of Oracle's PL/SQL or Db2's SQL PL may do. A block's variables and cursors end
 * with it, so only its dynamic SQL and the stored code that it names can leave state.
 */
final class BlockClassifier extends SqlScanner {
  /** Dynamic SQL that is longer than this is not read. It counts as leaving state in any case. */
  private static final int LONGEST_READ = 4000;

  /** Whether a commit may belong to a transaction of the block's own. */
  private boolean autonomous;

  private BlockClassifier(String sql, Syntax syntax, int reading, int effects) {
    super(sql, syntax, reading);
    this.effects = effects;
  }

  /** Whether a text that begins with this token is a block. It may read on. */
  static boolean beginsBlock(Token first, SqlLexer lexer) {
    return switch (first) {
      case BEGIN -> true;
      case DECLARE -> lexer.next() != Token.MODIFIER;
      // A label comes first, as in <<outer>> or in outer:.
      case SYMBOL -> lexer.lastSymbol() == '<';
      case NAME -> lexer.next() == Token.SYMBOL && lexer.lastSymbol() == ':';
      default -> false;
    };
  }

  /** A borrower's block may call the database's own packages, of which no catalog says more. */
  static BlockClassifier ofBorrower(String sql, Syntax syntax, int reading) {
    return new BlockClassifier(sql, syntax, reading, Effect.PROCEDURE | Effect.UNSEEN_WORK);
  }

  /** Reads the statement that created a routine, a trigger or a view. */
  static ParsedSql parseDefinition(String sql, Syntax syntax) {
    ParsedSql.Builder names = new ParsedSql.Builder();
    return names.build(scan(reading -> new BlockClassifier(sql, syntax, reading, 0), names));
  }

  @Override
  void beginStatement() {
    read(head);
  }

  @Override
  void read(Token token) {
    boolean beginsStatement =
        position == 0
            || previous == Token.BEGIN
            || previous == Token.THEN
            || previous == Token.LOOP;
    if (token == Token.NAME && beginsStatement) {
      noteCall(); // A procedure without arguments needs no brackets.
    }
    autonomous |= lexer.isWord("autonomous_transaction");
    effects |= effectsOf(token, beginsStatement);
  }

  private int effectsOf(Token token, boolean beginsStatement) {
    if (previous == Token.SET) {
      // Db2 sets its special registers and a block's variables with the same word.
      return lexer.isWord("current") || lexer.isWord("schema") || lexer.isWord("path")
          ? Effect.SESSION
          : 0;
    }
    return switch (token) {
      case INSERT, UPDATE, MERGE, DELETE ->
          previous == Token.FOR || lexer.isQualifiedOrCalled() ? 0 : effectsOfChange(token);
      case COMMIT ->
          beginsStatement && !autonomous ? Effect.END | Effect.COMMIT | Effect.MAY_END : 0;
      case ROLLBACK -> Effect.MAY_END;
      case EXECUTE, PREPARE -> RoutineClassifier.ANYTHING;
      case LITERAL -> previous == Token.IMMEDIATE ? effectsOfImmediate() : 0;
      case TEMPORARY -> previous == Token.MODIFIER ? Effect.SESSION | Effect.TEMPORARY : 0;
      case HOLD -> previous == Token.QUERY ? Effect.SESSION : 0;
      default -> 0;
    };
  }

  private int effectsOfImmediate() {
    String text = lexer.text();
    if (text.length() > LONGEST_READ) {
      return 0;
    }
    int inner = SqlClassifier.classify(text.replace("''", "'"), syntax);
    boolean commits = (inner & (Effect.END | Effect.IMPLICIT_COMMIT)) != 0 && !autonomous;
    return (inner & (Effect.LASTING | Effect.DEFINITION | Effect.SCHEMA))
        | (commits ? Effect.IMPLICIT_COMMIT : 0);
  }

  @Override
  void endStatement() {}

  @Override
  boolean interrupts(Token token) {
    return false;
  }

  @Override
  int variableEffect() {
    return 0;
  }

  /** In a block, INTO names a variable. */
  @Override
  boolean selectsInto() {
    return false;
  }
}
