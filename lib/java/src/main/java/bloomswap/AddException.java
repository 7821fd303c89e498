package bloomswap;

/**
 * Some members may read as absent, so add them again or roll their rows back. Repeating is safe.
 */
public final class AddException extends RuntimeException {
  private static final long serialVersionUID = 1;

  AddException(String message) {
    super(message);
  }
}
