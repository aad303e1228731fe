package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.dialect.RoundTrips;
import io.cistern.jdbc.internal.dialect.RoundTrips.Call;
import io.cistern.jdbc.internal.sql.Effect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Autocommit, read-only, isolation, catalog and schema: what the borrower wants, and what the
 * session has. Only the holder of the session uses this class.
 *
 * <ul>
 *   <li>The two differ only while no transaction is open, and {@link #send} comes before anything
 *       that could tell.
 *   <li>Only a value that is known to work is held back, so a bad value fails in its setter.
 *   <li>A return sends nothing. The next borrower wants the defaults, until it says otherwise.
 *   <li>After SQL that may have changed a mode, every call goes to the driver until the return,
 *       which restores the defaults. So does every call on a driver whose costs are not known.
 * </ul>
 */
public final class SessionModes {
  /** The values of a property other than those that a borrower has given. */
  private enum Marker {
    DEFAULT,
    UNKNOWN
  }

  /** After so many changes of one session's modes, its borrowers are taken to differ. */
  private static final int SWITCHES_OF_MIXED_USE = 4;

  private final Session session;
  private final Connection raw;
  private final SessionDefaults defaults;
  private final @Nullable RoundTrips costs;
  private final Mode readOnly = new Mode(SessionProperty.READ_ONLY, Call.SET_READ_ONLY);
  private final Mode isolation = new Mode(SessionProperty.ISOLATION, Call.SET_ISOLATION);
  private final Mode catalog = new Mode(SessionProperty.CATALOG, Call.SET_CATALOG);
  private final Mode schema = new Mode(SessionProperty.SCHEMA, Call.SET_SCHEMA);
  private final List<Mode> all = List.of(readOnly, isolation, catalog, schema);

  private boolean autoCommit;
  private boolean defers;

  /** A bit for each isolation level that the driver has accepted. */
  private int goodLevels;

  private int switches;

  /** The search path before the lease's first setter, if SQL had a part in it. */
  private @Nullable String pathSetBySql;

  /** The round trips saved and not yet counted, less those that deferring has added. */
  private int saved;

  /** The {@link #signature} of what the idle session has. Other threads read it as a hint. */
  private int idleSignature;

  private static final class Mode {
    final SessionProperty property;
    final Call setter;
    @Nullable Object wanted = Marker.DEFAULT;
    @Nullable Object actual = Marker.DEFAULT;

    Mode(SessionProperty property, Call setter) {
      this.property = property;
      this.setter = setter;
    }

    boolean differs() {
      return !Objects.equals(wanted, actual);
    }
  }

  SessionModes(
      Session session, Connection raw, SessionDefaults defaults, @Nullable RoundTrips costs) {
    this.session = session;
    this.raw = raw;
    this.defaults = defaults;
    this.costs = costs;
    autoCommit = defaults.autoCommit();
    defers = costs != null;
  }

  /** Whether setters are held back, and getters answered here. */
  public boolean defers() {
    return defers;
  }

  public boolean isAutoCommit() throws SQLException {
    return defers ? autoCommit : raw.getAutoCommit();
  }

  /** Changes the mode. Unless every call goes to the driver, no transaction may be left open. */
  void setAutoCommit(boolean wanted) throws SQLException {
    session.note(Change.MODE);
    if (defers) {
      countSaved(Call.SET_AUTO_COMMIT, wanted != autoCommit);
    } else {
      raw.setAutoCommit(wanted);
    }
    autoCommit = wanted;
    session.needsSetUp = true;
  }

  /** Answers a getter of JDBC's. */
  public @Nullable Object get(SessionProperty property) throws SQLException {
    session.note(Change.USED);
    Mode mode = modeOf(property);
    boolean given = mode != null && mode.wanted != Marker.DEFAULT;
    // A driver may ignore a name or change its case, and a search path depends on what exists.
    boolean known =
        mode == readOnly || mode == isolation || (!given && !defaults.isSearchPath(property));
    if (mode == null || !defers || !known || !defaults.knows(property) || session.hasFailed()) {
      session.beforeCall(defaults.isSearchPath(property));
      return property.get(raw);
    }
    if (mode == readOnly || mode == isolation) {
      countSaved(mode == readOnly ? Call.GET_READ_ONLY : Call.GET_ISOLATION, false);
    }
    return given ? mode.wanted : defaults.valueOf(property);
  }

  /** Takes a setter of JDBC's. */
  public void set(SessionProperty property, @Nullable Object value) throws SQLException {
    Mode mode = modeOf(property);
    if (mode == null) {
      session.beforeCall(false);
      setAndNote(property, value);
      return;
    }
    session.note(Change.MODE);
    Object wanted = defaults.isOriginal(property, value) ? Marker.DEFAULT : value;
    if (mayHoldBack(mode, wanted)) {
      countSaved(mode.setter, !Objects.equals(wanted, mode.wanted));
      mode.wanted = wanted;
      session.needsSetUp = true;
      return;
    }
    if (defaults.isSearchPath(property) && (!autoCommit || defaults.hasInitSql())) {
      // A rollback undoes the setter, or only a reset brings the path of the set-up back.
      session.beforeCall(true);
      forget();
    } else if ((mode == catalog || (mode == schema && !defaults.isSearchPath(property)))
        && (isBlank(value) || isBlank(defaults.valueOf(property)))) {
      // Drivers ignore a request to go to no name, so the pool would not know where the session is.
      session.beforeCall(false);
      forget();
    }
    if (!defers) {
      session.beforeCall(false);
      if (defaults.isSearchPath(property)
          && mode.wanted == Marker.DEFAULT
          && pathSetBySql == null
          && (defaults.hasInitSql() || session.continuity.hasStateSetBySql())) {
        pathSetBySql = session.commands.searchPath();
      }
      setAndNote(property, value);
    } else {
      // The other differences can wait, unless they decide whether the setter begins a transaction.
      session.control.awaitEnd();
      if (defaults.isSearchPath(property)) {
        sendAutoCommit(true);
        session.needsSetUp = true;
      }
      property.set(raw, value);
    }
    mode.wanted = wanted;
    mode.actual = wanted;
    if ((mode == readOnly || mode == isolation)
        && (session.continuity.isInTransaction() || (session.changes & Change.EXPOSED) != 0)) {
      session.note(Change.MODE_IN_TRANSACTION);
    }
    goodLevels |= mode == isolation && value instanceof Integer level ? bitOf(level) : 0;
  }

  /** The same, but as if in autocommit mode, unless a transaction is open. */
  public void setOutsideTransaction(SessionProperty property, @Nullable Object value)
      throws SQLException {
    session.note(Change.USED);
    if (autoCommit || !defers || defaults.hasInitSql() || session.control.mayBeInTransaction()) {
      set(property, value);
      return;
    }
    autoCommit = true;
    try {
      set(property, value);
    } finally {
      autoCommit = false;
    }
  }

  /** Undoes the setters of the catalog or of the schema, within a lease. */
  public void restoreDefault(SessionProperty property) throws SQLException {
    Mode mode = property == SessionProperty.CATALOG ? catalog : schema;
    boolean isPath = defaults.isSearchPath(property);
    if (!isPath && isBlank(defaults.valueOf(property))) {
      return; // Drivers ignore a request to go to no name.
    }
    session.note(Change.USED | Change.MODE);
    if (session.control.mayBeInTransaction()) {
      session.beforeCall(isPath && !autoCommit);
      forget();
      session.noteProperty(property);
      if (isPath && pathSetBySql != null) {
        session.commands.setSearchPath(pathSetBySql);
      } else {
        defaults.restore(property.bit);
      }
      mode.actual = Marker.DEFAULT;
    }
    mode.wanted = Marker.DEFAULT;
    session.needsSetUp = true;
  }

  private void setAndNote(SessionProperty property, @Nullable Object value) throws SQLException {
    if (!defaults.isOriginal(property, value)) {
      session.noteProperty(property);
    }
    property.set(raw, value);
  }

  private boolean mayHoldBack(Mode mode, @Nullable Object wanted) throws SQLException {
    if (!defers || !defaults.knows(mode.property) || session.control.mayBeInTransaction()) {
      return false;
    }
    if (defaults.isSearchPath(mode.property)) {
      return autoCommit && wanted != null && wanted.equals(mode.actual);
    }
    return mode == readOnly
        || wanted == Marker.DEFAULT
        || (wanted != null && wanted.equals(mode.actual))
        || (mode == isolation
            && wanted instanceof Integer level
            && (goodLevels & bitOf(level)) != 0);
  }

  private static boolean isBlank(@Nullable Object name) {
    return name == null || name.equals("");
  }

  private static int bitOf(int level) {
    return level >= 0 && level < Integer.SIZE ? 1 << level : 0;
  }

  /** Sends what differs. */
  void send() throws SQLException {
    if (!defers) {
      return;
    }
    int before = saved;
    for (Mode mode : all) {
      if (mode.differs()) {
        send(mode);
      }
    }
    sendAutoCommit(autoCommit);
    if (saved != before && ++switches == SWITCHES_OF_MIXED_USE) {
      session.rules.noteMixedModes();
    }
  }

  private void send(Mode mode) throws SQLException {
    if (defaults.isSearchPath(mode.property)) {
      // In a transaction, the borrower's rollback would bring an earlier borrower's path back.
      sendAutoCommit(true);
    }
    saved -= cost(mode.setter, true);
    mode.actual = Marker.UNKNOWN;
    try {
      if (mode.wanted == Marker.DEFAULT) {
        defaults.restore(mode.property.bit);
      } else {
        mode.property.set(raw, mode.wanted);
      }
    } catch (SQLException e) {
      session.note(Effect.LASTING); // Otherwise every later borrower would meet the same failure.
      throw e;
    }
    mode.actual = mode.wanted;
  }

  private void sendAutoCommit(boolean wanted) throws SQLException {
    if (raw.getAutoCommit() != wanted) {
      saved -= cost(Call.SET_AUTO_COMMIT, true);
      raw.setAutoCommit(wanted);
    }
  }

  /** Stops trusting what is known. All that differed has been sent. */
  public void forget() {
    if (defers) {
      defers = false;
      session.changedProperties |= takeChanges();
      session.note(Change.MODE | (session.changedProperties != 0 ? Change.PROPERTY : 0));
    }
  }

  /**
   * Returns the bits of the properties that are not at their defaults, for the caller to restore.
   */
  int takeChanges() {
    int bits = 0;
    for (Mode mode : all) {
      bits |= mode.actual != Marker.DEFAULT ? mode.property.bit : 0;
      mode.actual = Marker.DEFAULT;
    }
    session.needsSetUp = true;
    return bits;
  }

  /** Gives an idle session the catalog and the schema in which the pool's own queries run. */
  void restoreNamespace() throws SQLException {
    for (Mode mode : List.of(catalog, schema)) {
      if (defers && mode.differs()) {
        send(mode);
      }
    }
  }

  /** Returns a property's default if a getter's answer can be known from it, and otherwise null. */
  public @Nullable Object knownDefault(SessionProperty property) {
    return costs == null ? null : defaults.valueOf(property);
  }

  /** Whether the borrower has asked for a read-only session, or the pool's default is one. */
  public boolean isReadOnly() {
    return readOnly.wanted == Marker.DEFAULT
        ? defaults.isReadOnly()
        : Boolean.TRUE.equals(readOnly.wanted);
  }

  public boolean isSerializable() {
    Object level =
        isolation.wanted == Marker.DEFAULT
            ? defaults.valueOf(SessionProperty.ISOLATION)
            : isolation.wanted;
    return !(level instanceof Integer known) || known >= Connection.TRANSACTION_SERIALIZABLE;
  }

  /** The catalog that gives a statement its meaning, as part of a key. */
  @Nullable Object catalog() {
    return catalog.wanted;
  }

  @Nullable Object schema() {
    return schema.wanted;
  }

  /** Whether the first statement would have to wait for a change of mode. */
  public boolean needsRoundTrip() {
    return defers && signature(autoCommit, readOnly.wanted, isolation.wanted) != idleSignature;
  }

  /** Whether an idle session of the same key already has what this one's borrower wants. */
  public boolean isServedBy(Session idle) {
    return idle.modes.idleSignature == signature(autoCommit, readOnly.wanted, isolation.wanted);
  }

  /** Sums up those modes whose change costs a round trip. The defaults give zero. */
  private int signature(boolean auto, @Nullable Object readOnlyValue, @Nullable Object level) {
    return (auto != defaults.autoCommit() ? cost(Call.SET_AUTO_COMMIT, true) : 0)
        | (readOnlyValue != Marker.DEFAULT ? cost(Call.SET_READ_ONLY, true) << 1 : 0)
        | (level instanceof Integer given
            ? (cost(Call.SET_ISOLATION, true) * (given + 1)) << 2
            : 0);
  }

  /**
   * Wants the default of read-only mode and of the isolation level again, with no transaction open.
   */
  public void wantDefaultTransaction() throws SQLException {
    for (Mode mode : List.of(readOnly, isolation)) {
      if (mode.wanted != Marker.DEFAULT && defaults.knows(mode.property)) {
        set(mode.property, defaults.valueOf(mode.property));
      }
    }
  }

  /**
   * Wants all the defaults for the next borrower, and tells whether the session has other modes.
   */
  boolean leaseEnded() throws SQLException {
    boolean differs = false;
    for (Mode mode : all) {
      // Another pool would now restore what the borrower has not.
      saved += defers && mode.wanted != Marker.DEFAULT ? cost(mode.setter, true) : 0;
      mode.wanted = Marker.DEFAULT;
      mode.actual = defers ? mode.actual : Marker.DEFAULT;
      differs |= mode.differs();
    }
    saved += defers && autoCommit != defaults.autoCommit() ? cost(Call.SET_AUTO_COMMIT, true) : 0;
    autoCommit = defaults.autoCommit();
    defers = costs != null;
    pathSetBySql = null;
    if (saved > 0) {
      session.rules.counts.roundTripsSaved.add(saved);
      saved = 0;
    }
    boolean actualAutoCommit = defers ? raw.getAutoCommit() : autoCommit;
    idleSignature = signature(actualAutoCommit, readOnly.actual, isolation.actual);
    return differs || actualAutoCommit != autoCommit;
  }

  void countSaved(Call call, boolean changesValue) {
    saved += cost(call, changesValue);
  }

  private int cost(Call call, boolean changesValue) {
    return costs == null ? 0 : costs.of(call, changesValue);
  }

  private @Nullable Mode modeOf(SessionProperty property) {
    return switch (property) {
      case READ_ONLY -> readOnly;
      case ISOLATION -> isolation;
      case CATALOG -> catalog;
      case SCHEMA -> schema;
      default -> null;
    };
  }
}
