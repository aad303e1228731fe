/** One physical connection: its set-up, what a borrower has done to it, and its reset. */
@NullMarked
package io.cistern.jdbc.internal.session;

import org.jspecify.annotations.NullMarked;
