/** Defines settings once, and reads them as people write them. */
@NullMarked
package io.cistern.internal.settings;

import org.jspecify.annotations.NullMarked;
