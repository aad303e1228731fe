/** Runs during the build, and is not part of the archive. */
@NullMarked
package io.cistern.rar;

import org.jspecify.annotations.NullMarked;
