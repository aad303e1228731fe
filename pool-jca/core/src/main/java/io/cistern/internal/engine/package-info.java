/**
 * The keyed pool engine. It knows connections only through a {@link
 * io.cistern.internal.engine.Connector}.
 */
@NullMarked
package io.cistern.internal.engine;

import org.jspecify.annotations.NullMarked;
