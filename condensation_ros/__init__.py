"""Follow an object's outline through camera images with the Condensation particle filter."""

# rosidl overwrites this file when it installs, so nothing may be exported from here.
# In a checkout, this lets the generated `msg` and `srv` subpackages be found beside the sources.
import pkgutil

__path__ = pkgutil.extend_path(__path__, __name__)
