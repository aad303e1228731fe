/** What a borrower holds: Lettuce's interfaces, tied to one lease of a pooled connection. */
@NullMarked
package io.cistern.redis.internal.handle;

import org.jspecify.annotations.NullMarked;
